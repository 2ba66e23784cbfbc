<!-- The dark, greased steel of a chain that names no material. -->
<Material version="1" name="chain">
  <Shader source="builtin:shaders/model.shader"/>
  <ShaderFlag name="_F12_NoAlbedoMap"/>
  <ShaderFlag name="_F30_MetallicRoughness"/>
  <Uniform name="matDiffuseCol" a="0.085" b="0.085" c="0.09" d="1"/>
  <Uniform name="matMetallic" a="0.5"/>
  <Uniform name="matRoughness" a="0.55"/>
</Material>
