<Material>
  <Shader source="own.shader"/>
  <ShaderFlag name="_F05_AlphaTest"/>
  <Sampler name="albedoMap" map="half.png"/>
</Material>
