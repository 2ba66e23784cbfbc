<!-- A label, or a panel whose background is not opaque. The map is the node's own picture. -->
<Material version="1" name="label" class="Translucent">
  <Shader source="builtin:shaders/model.shader"/>
  <ShaderFlag name="_F06_Unlit"/>
  <Sampler name="albedoMap" map="vizir:picture" filter="Anisotropic" addressU="Clamp" addressV="Clamp"/>
</Material>
