<!-- The black rubber of a hose that names no material. -->
<Material version="1" name="hose">
  <Shader source="builtin:shaders/model.shader"/>
  <ShaderFlag name="_F12_NoAlbedoMap"/>
  <ShaderFlag name="_F30_MetallicRoughness"/>
  <Uniform name="matDiffuseCol" a="0.02" b="0.02" c="0.02" d="1"/>
  <Uniform name="matMetallic" a="0"/>
  <Uniform name="matRoughness" a="0.5"/>
</Material>
