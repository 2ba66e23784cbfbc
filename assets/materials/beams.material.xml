<Material version="1" class="Translucent.Glow">
  <Shader source="builtin:shaders/beams.shader"/>
</Material>
