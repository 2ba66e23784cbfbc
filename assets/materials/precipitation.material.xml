<Material version="1" class="Translucent.Precipitation">
  <Shader source="builtin:shaders/precipitation.shader"/>
</Material>
