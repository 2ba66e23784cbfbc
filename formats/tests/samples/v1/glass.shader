Text before the first section means nothing.
[[FX]]
version 1;
float gain <string hint = "a > b";> = 1.5; // To the end of the line.
float4 tint = {1, -0.5, 2e1}; /* Over
two lines. */
buffer dust;
sampler2D albedoMap = sampler_state
{
    Texture = "white.png";
    TexUnit = 3;
    Address = Clamp;
    Filter = Bilinear;
    MaxAnisotropy = 3;
    Usage = ComputeImageRO;
    Texels = Color;
};
samplerCube sky;

context GLASS
{
    VertexShader = compile WGSL VS;
    PixelShader = compile WGSL FS;
    ZWriteEnable = false;
    BlendMode = Blend;
}

OpenGL4
{
    context MOVE { ComputeShader = compile GLSL FS; }
}

[[VS]]
vertex code
[[FS]]
pixel code
