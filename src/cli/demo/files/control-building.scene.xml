<Group version="1" name="Control building">
  <Reference sceneGraph="rooms/rooms.scene.xml"/>
  <Sky material="builtin:materials/sky.material.xml"/>

  <!-- The other light comes from the ceiling panels and the screens, whose materials glow. -->
  <Light name="Sun" type="Directional" rx="-28" ry="62" col_R="1.7" col_G="1.45" col_B="1.1"/>
  <Light name="Daylight" type="Ambient" col_R="0.42" col_G="0.52" col_B="0.7"/>
</Group>
