<Group version="1" name="Crane hall">
  <Reference sceneGraph="hall/hall.scene.xml"/>

  <!-- The map has the sun's glow but not its disc. Turn this group to move both. -->
  <Group name="Daylight" ry="66">
    <Environment map="lights/sky.hdr" intensity="1.45"/>
    <Light name="Sun" type="Directional" rx="-27" col_R="1" col_G="0.8" col_B="0.56" colMult="12" radius="70" shadowMapCount="3"/>
  </Group>
  <Reference sceneGraph="lights/lamps.scene.xml"/>

  <!-- Indoors, surfaces mirror the hall and are lit by it, and not by the open sky. -->
  <ReflectionProbe name="Interior" ty="6.75" width="22.2" height="13.5" depth="54.8" eyeY="-3.5" eyeZ="4"/>
  <Fog density="0.002" col_R="0.32" col_G="0.31" col_B="0.3"/>

  <!-- The monitors' material shows this camera's texture. -->
  <Camera name="CCTV" tx="7.5" ty="6" tz="12" rx="-19" ry="27" outputTex="cctv" outputHeight="240"/>

  <Emitter name="Steam" tx="-8.2" ty="5.5" tz="-5" rx="90" material="builtin:materials/smoke.material.xml"
           particleEffect="steam.particle.xml" maxCount="120" respawnCount="-1" emissionRate="22" spreadAngle="22"
           delay="-5" forceX="0.25"/>
  <Emitter name="Sparks" tx="6.9" ty="1.35" tz="3.6" rx="35" ry="110" material="builtin:materials/sparks.material.xml"
           particleEffect="sparks.particle.xml" maxCount="120" respawnCount="-1" emissionRate="130" spreadAngle="70"
           delay="-1" forceY="-1.6"/>

  <Overlay name="Caption" text="Bay 2, bridge crane 20 t  ·  Пролёт 2, мостовой кран 20 т"
           x="0.012" y="0.985" pivotY="1" height="0.028" plate="0.6"/>
</Group>
