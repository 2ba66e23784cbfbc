<Material version="1">
  <Sampler name="detailMap" map="grain.png"/>
  <Uniform name="detailRepeats" a="64"/>
</Material>
