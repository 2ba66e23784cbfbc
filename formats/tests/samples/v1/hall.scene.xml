<?xml version="1.0" encoding="utf-8"?>
<Group version="1" name="Цех &amp; yard" clip="hall.anim" clipFps="25" clipStart="0.5">
  <Model name="Hook" geometry="hall.geo" tx="1.5" ry="90" sz="2" shearXY="0.5" track="Hook" lodDist1="20" lodDist2="80">
    <MorphWeight target="Bent" weight="0.25" track="Bend"/>
    <Attachment mass="12"/>
    <Mesh material="glass.material.xml" batchStart="3" batchCount="2" vertRStart="1" vertREnd="2" lodLevel="1" primType="LineList"/>
    <Joint jointIndex="1"/>
  </Model>
  <Reference sceneGraph="yard.scene.xml"/>
  <Light type="Spot" col_G="0.5" colMult="2" radius="30" fov="40" hotspot="20" falloffExponent="3" attLinear="0.1" shadowMapCount="1"/>
  <Camera leftPlane="-0.5" rightPlane="1.5" bottomPlane="-0.5" topPlane="0.5" nearPlane="1" farPlane="50" outputTex="monitor" outputHeight="100" mirror="true"/>
  <Emitter material="smoke.material.xml" particleEffect="steam.particle.xml" maxCount="200" respawnCount="-1" delay="2" emissionRate="50" spreadAngle="15" forceY="0.5" seed="7"/>
  <Compute computeBuffer="dust.compute.xml" material="dust.material.xml" drawType="points" elementsCount="2" aabbMinX="-1" aabbMinY="-2" aabbMinZ="-3" aabbMaxX="1" aabbMaxY="2" aabbMaxZ="3"/>
  <Sky material="sky.material.xml"/>
  <Fog col_B="0.75" density="0.01" start="5"/>
  <Overlay x="0.5" y="1" pivotX="0.5" pivotY="1" height="0.1" plate="0.5" col_A="0.75" text="Load&#10;12 t"/>
</Group>
