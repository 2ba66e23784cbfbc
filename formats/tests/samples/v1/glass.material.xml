<?xml version="1.0" encoding="utf-8"?>
<Material version="1" name="Стекло" class="Translucent.Cutout" link="site.material.xml" doubleSided="true">
  <Shader source="builtin:shaders/model.shader"/>
  <ShaderFlag name="_F01_Skinning"/>
  <ShaderFlag name="_F07_OpacityMap"/>
  <Sampler name="albedoMap" map="glass.png"/>
  <Sampler name="opacityMap" map="dirt.png" mipmaps="false" sRGB="true" addressV="Mirror" alpha="Luminance"/>
  <Uniform name="matDiffuseCol" a="1" b="0.5" d="0.25"/>
  <DataBuffer name="dust" source="dust.compute.xml"/>
</Material>
