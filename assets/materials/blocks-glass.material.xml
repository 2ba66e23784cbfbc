<Material version="1" class="Translucent">
  <Shader source="builtin:shaders/blocks.shader"/>
</Material>
