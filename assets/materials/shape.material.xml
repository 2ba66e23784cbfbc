<!-- Each shape gives its own colour. A zone is seen from inside too. -->
<Material version="1" name="shape" doubleSided="true">
  <Shader source="builtin:shaders/model.shader"/>
  <ShaderFlag name="_F12_NoAlbedoMap"/>
</Material>
