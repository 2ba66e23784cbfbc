<Material version="1">
  <Shader source="builtin:shaders/blocks.shader"/>
</Material>
