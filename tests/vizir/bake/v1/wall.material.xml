<Material>
  <Shader source="builtin:shaders/model.shader"/>
</Material>
