[[FX]]
sampler2D albedoMap;
