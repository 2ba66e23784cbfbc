<Group version="1" name="Building site">
  <Reference sceneGraph="quay/quay.scene.xml"/>
  <Environment time="2026-10-05T11:30:00Z" latitude="53.5" longitude="0" visibility="25000" clouds="0.3" windX="3" windZ="-2"/>
  <Water name="Harbour" ty="-1.9" width="30000" depth="30000" fetch="600"/>
  <Reference sceneGraph="fittings/lights.scene.xml"/>

  <Group name="Ropes">
    <Rope name="Hoist" from="JibFoot" via="InnerSheave, InnerFall, OuterFall, OuterSheave" to="JibTip" diameter="0.028"/>
    <Rope name="LeftSling" from="Saddle" to="LeftLug" diameter="0.035"/>
    <Rope name="RightSling" from="Saddle" to="RightLug" diameter="0.035"/>
  </Group>

  <Group name="People">
    <Reference name="Slinger" sceneGraph="slinger/slinger.scene.xml" tx="29" tz="15.2" ry="105"/>
    <Reference name="Walker1" sceneGraph="walker/walker.scene.xml" tx="39" tz="9.7" ry="90"/>
    <Reference name="Walker2" sceneGraph="walker/walker.scene.xml" tx="25" tz="9.2" ry="-90"/>
    <Reference name="Walker3" sceneGraph="walker/walker.scene.xml" tx="-24" tz="9.5" ry="-90"/>
  </Group>

  <Emitter name="Exhaust" tx="-14.2" ty="4.8" tz="21.8" rx="90" material="builtin:materials/smoke.material.xml"
           particleEffect="steam.particle.xml" maxCount="120" respawnCount="-1" emissionRate="22" spreadAngle="22" delay="-5"/>
</Group>
