<Group version="1" name="Flight">
  <Terrain name="Land" heightmap="height.png" colormap="color.png" mode="smooth" periodic="true"
           sx="20480" sy="2000" sz="20480"/>
  <Light name="Sun" type="Directional" rx="-27" ry="-68" col_R="1.25" col_G="1.15" col_B="0.98"
         shadowMapCount="2" shadowSplitLambda="0.6" radius="14000"/>
  <Light name="Skylight" type="Ambient" col_R="0.24" col_G="0.3" col_B="0.42"/>
  <Sky material="builtin:materials/sky.material.xml"/>
  <Fog density="0.00006" start="800" col_R="0.56" col_G="0.67" col_B="0.83"/>
</Group>
