<Material class="Translucent" doubleSided="true" link="paint.material.xml">
  <Shader source="builtin:shaders/model.shader"/>
  <ShaderFlag name="_F07_OpacityMap"/>
  <ShaderFlag name="_F08_EmissiveMap"/>
  <ShaderFlag name="_F09_VertexColors"/>
  <Sampler name="opacityMap" map="half.png" alpha="Luminance" addressU="Clamp"/>
  <Sampler name="emissiveMap" map="half.png"/>
  <Uniform name="matEmissiveCol" a="0.1" b="-0.1" c="0.3" d="7"/>
  <Uniform name="matOpacityFloor" a="0.1"/>
  <Uniform name="matUvSets" b="1"/>
  <Uniform name="matUvTransform" a="2" b="3" c="0.5"/>
  <Uniform name="matReflectCol" a="0.5" b="0.5" c="0.5"/>
</Material>
