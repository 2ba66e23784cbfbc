<Group version="1">
  <Terrain name="Land" heightmap="height.png" colormap="color.png" material="land.material.xml" mode="columns"
           periodic="true" sx="160" sy="100" sz="160"/>
  <Terrain heightmap="hill.png"/>
</Group>
