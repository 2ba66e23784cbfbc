#ifndef HENYEY_GREENSTEIN
#define HENYEY_GREENSTEIN

// The Henyey-Greenstein phase function, times 4π.
fn henyey_greenstein(cosine: f32, asymmetry: f32) -> f32 {
    let squared = 1.0 + asymmetry * (asymmetry - 2.0 * cosine);
    return (1.0 - asymmetry * asymmetry) / (squared * sqrt(squared));
}

#endif
