<?xml version="1.0" encoding="utf-8"?>
<Pipeline version="1" conventions="Vizir">
  <Setup>
    <RenderTarget id="SCENE" depthBuf="true" numColBufs="2" format="RGBA16F" width="640" scale="0.5" maxSamples="4"/>
  </Setup>
  <CommandQueue>
    <Stage id="Scene" link="site.material.xml">
      <DoCompute material="dust.material.xml" context="MOVE" groupsX="8"/>
      <DrawShadows context="SHADOW" size="2048"/>
      <SwitchTarget target="SCENE"/>
      <ClearTarget depthBuf="true" colBuf1="true" col_B="0.5"/>
      <DrawGeometry context="GLASS" class="Translucent" order="BACK_TO_FRONT"/>
      <DoForwardLightLoop class="~Translucent" noShadows="true"/>
      <DoDeferredLightLoop/>
    </Stage>
    <Stage id="Glow" enabled="false">
      <SwitchTarget target=""/>
      <BindBuffer sampler="depth" sourceRT="SCENE" bufIndex="32"/>
      <SetUniform material="glow.material.xml" uniform="gain" a="1.5"/>
      <DrawQuad material="glow.material.xml" context="GLOW"/>
      <UnbindBuffers/>
      <DrawOverlays context="OVERLAY"/>
    </Stage>
  </CommandQueue>
</Pipeline>
