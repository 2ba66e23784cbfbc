#ifndef LUMINANCE_WEIGHTS
#define LUMINANCE_WEIGHTS

// The dot product of a linear colour with these is its luminance (ITU-R BT.709).
const LUMINANCE = vec3f(0.212671, 0.715160, 0.072169);

#endif
