<Material version="1">
  <Shader source="builtin:shaders/sky.shader"/>
</Material>
