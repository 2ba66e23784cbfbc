<Material version="1" class="Translucent.Particle">
  <Shader source="builtin:shaders/particle.shader"/>
</Material>
