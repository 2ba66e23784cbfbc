<Group version="1" name="Flight">
  <Terrain name="Land" heightmap="height.png" colormap="color.png" material="land.material.xml"
           mode="smooth" periodic="true" sx="20480" sy="2000" sz="20480"/>
  <Light name="Sun" type="Directional" rx="-27" ry="-68" col_R="1.45" col_G="1.32" col_B="1.1"
         shadowMapCount="2" shadowSplitLambda="0.6" radius="14000"/>
  <Light name="Skylight" type="Ambient" col_R="0.27" col_G="0.34" col_B="0.48"/>
  <Sky material="builtin:materials/sky.material.xml"/>
  <Fog density="0.00005" start="1000" col_R="0.56" col_G="0.67" col_B="0.83"/>
</Group>
