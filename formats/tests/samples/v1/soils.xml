<BlockMaterials version="1">
  <Material name="loam" col_R="0.16" col_G="0.1" col_B="0.05" grain="0.6"/>
  <Material name="ice" col_R="0.8" col_G="0.9" col_B="1" opacity="0.6" gloss="0.9" grain="0.1"/>
</BlockMaterials>
