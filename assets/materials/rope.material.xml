<!-- The dark, greased steel of a wire rope that names no material. Its strands show that it runs. -->
<Material version="1" name="rope">
  <Shader source="builtin:shaders/model.shader"/>
  <ShaderFlag name="_F10_BumpMap"/>
  <ShaderFlag name="_F30_MetallicRoughness"/>
  <Sampler name="albedoMap" map="builtin:textures/strands.png"/>
  <Sampler name="normalMap" map="builtin:textures/strands.png"/>
  <Uniform name="matDiffuseCol" a="0.15" b="0.15" c="0.16" d="1"/>
  <Uniform name="matBumpScale" a="1.5"/>
  <Uniform name="matMetallic" a="0.5"/>
  <Uniform name="matRoughness" a="0.55"/>
</Material>
