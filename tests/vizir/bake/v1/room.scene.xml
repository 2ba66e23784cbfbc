<Group>
  <Camera name="Eye"/>
  <Light name="Lamp" type="Spot" fov="120" hotspot="100" colMult="0.5" radius="1e4"/>
  <Model name="Wall" geometry="square.geo" tz="-1"><Mesh material="wall.material.xml" batchStart="0" batchCount="6"/></Model>
  <Model name="Pane" geometry="square.geo" tx="9"><Mesh material="pane.material.xml" batchStart="0" batchCount="6"/></Model>
  <Model name="Own" geometry="square.geo" tx="-9"><Mesh material="own.material.xml" batchStart="0" batchCount="6"/></Model>
</Group>
