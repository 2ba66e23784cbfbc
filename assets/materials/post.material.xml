<Material version="1">
  <Shader source="builtin:shaders/post.shader"/>
  <Uniform name="blurStep" a="1"/>
</Material>
