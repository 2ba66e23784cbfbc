<Material version="1" name="Screen">
  <Shader source="builtin:shaders/model.shader"/>
  <ShaderFlag name="_F06_Unlit"/>
  <Sampler name="albedoMap" map="cctv" addressU="Clamp" addressV="Clamp"/>
  <Uniform name="matDiffuseCol" a="1.1" b="1.35" c="1.3" d="1"/>
</Material>
