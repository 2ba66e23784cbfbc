<Material>
  <Uniform name="matDiffuseCol" a="0.2" b="0.4" c="0.6" d="0.5"/>
  <Sampler name="albedoMap" map="half.png"/>
</Material>
