<Group version="1" name="Crane hall">
  <Reference sceneGraph="hall/hall.scene.xml"/>
  <Sky material="builtin:materials/sky.material.xml"/>
  <Fog density="0.002" col_R="0.55" col_G="0.58" col_B="0.62"/>

  <!-- The monitors' material shows this camera's texture. -->
  <Camera name="CCTV" tx="7.5" ty="6" tz="12" rx="-19" ry="27" outputTex="cctv" outputHeight="240"/>

  <Emitter name="Steam" tx="-8.6" ty="5.3" tz="-3" rx="90" material="builtin:materials/smoke.material.xml"
           particleEffect="steam.particle.xml" maxCount="120" respawnCount="-1" emissionRate="22" spreadAngle="22"
           delay="-5" forceX="0.25"/>
  <Emitter name="Sparks" tx="6.9" ty="1.25" tz="3.6" rx="35" ry="110" material="builtin:materials/sparks.material.xml"
           particleEffect="sparks.particle.xml" maxCount="120" respawnCount="-1" emissionRate="130" spreadAngle="70"
           delay="-1" forceY="-1.6"/>

  <Overlay name="Caption" text="Bay 2, bridge crane 20 t  ·  Пролёт 2, мостовой кран 20 т"
           x="0.012" y="0.02" height="0.04" plate="0.7"/>
</Group>
