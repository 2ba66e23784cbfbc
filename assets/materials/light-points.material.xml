<Material version="1" class="Translucent.Glow">
  <Shader source="builtin:shaders/light_points.shader"/>
</Material>
