<BlockMaterials version="1">
  <Material name="stone" col_R="0.3" col_G="0.3" col_B="0.31" gloss="0.1" grain="0.5"/>
  <Material name="sand" col_R="0.62" col_G="0.48" col_B="0.25" grain="0.25"/>
  <Material name="clay" col_R="0.42" col_G="0.17" col_B="0.08" gloss="0.15" grain="0.3"/>
  <Material name="glass" col_R="0.35" col_G="0.65" col_B="0.75" opacity="0.35" gloss="1"/>
</BlockMaterials>
