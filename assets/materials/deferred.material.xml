<Material version="1">
  <Shader source="builtin:shaders/deferred.shader"/>
</Material>
