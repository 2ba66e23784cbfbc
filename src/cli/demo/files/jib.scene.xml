<!-- The jib points along -Z. -->
<Group version="1">
  <Group name="JibFoot" ty="-0.6" tz="-0.8"/>
  <Group name="JibTip" ty="-0.3" tz="-38"/>
  <LightPoints name="ObstructionLights" col_G="0.02" col_B="0" intensity="200" size="0.22" period="2" duty="0.6" dusk="true">
    <Point y="7.2"/><Point y="1" z="-38.1"/><Point y="1.2" z="11.8"/>
  </LightPoints>
</Group>
