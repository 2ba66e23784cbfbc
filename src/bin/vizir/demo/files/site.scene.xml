<Group version="1" name="Building site">
  <Reference sceneGraph="quay/quay.scene.xml"/>
  <Environment time="2026-10-05T11:30:00Z" latitude="53.5" longitude="0" visibility="14000" clouds="0.35" windX="3" windZ="-2"/>

  <Reference name="Slinger" sceneGraph="slinger/slinger.scene.xml" tx="29" tz="15.2" ry="105"/>
  <Reference name="Walker1" sceneGraph="walker/walker.scene.xml" tx="39" tz="9.7" ry="90"/>
  <Reference name="Walker2" sceneGraph="walker/walker.scene.xml" tx="25" tz="9.2" ry="-90"/>
  <Reference name="Walker3" sceneGraph="walker/walker.scene.xml" tx="-24" tz="9.5" ry="-90"/>
</Group>
