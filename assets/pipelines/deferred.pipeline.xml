<!-- Lights each pixel once, however many surfaces were drawn over it. Opaque edges get no MSAA. -->
<Pipeline version="1" conventions="Vizir">
  <Setup>
    <RenderTarget id="GBUFFER" depthBuf="true" numColBufs="4" format="RGBA16F"/>
  </Setup>
  <CommandQueue>
    <Stage id="Shadows">
      <DrawShadows context="SHADOWMAP" class="~Translucent" size="2048"/>
      <DrawShadows context="SHADOWMAP_CUTOUT" class="Translucent.Cutout"/>
    </Stage>
    <Stage id="Attributes">
      <SwitchTarget target="GBUFFER"/>
      <ClearTarget depthBuf="true" colBuf0="true"/>
      <DrawGeometry context="ATTRIBPASS" class="~Translucent" occlusionCulling="true"/>
    </Stage>
    <Stage id="Lighting">
      <SwitchTarget target=""/>
      <ClearTarget depthBuf="true" colBuf0="true" col_R="0.04" col_G="0.045" col_B="0.055" col_A="1"/>
      <BindBuffer sampler="gbuf0" sourceRT="GBUFFER" bufIndex="0"/>
      <BindBuffer sampler="gbuf1" sourceRT="GBUFFER" bufIndex="1"/>
      <BindBuffer sampler="gbuf2" sourceRT="GBUFFER" bufIndex="2"/>
      <BindBuffer sampler="gbuf3" sourceRT="GBUFFER" bufIndex="3"/>
      <BindBuffer sampler="depthBuf" sourceRT="GBUFFER" bufIndex="32"/>
      <DrawQuad material="builtin:materials/deferred.material.xml" context="LIGHTING"/>
      <UnbindBuffers/>
    </Stage>
    <Stage id="Translucent">
      <DrawGeometry context="SKY"/>
      <DrawGeometry context="LINES"/>
      <DrawGeometry context="SOLID_DEPTH" class="Translucent.Cutout"/>
      <DrawGeometry context="GLOW" class="Translucent" among="TRANSLUCENT"/>
      <DrawGeometry context="TRANSLUCENT" class="Translucent" order="PER_PIXEL"/>
    </Stage>
    <Stage id="Overlays">
      <DrawOverlays context="OVERLAY"/>
    </Stage>
  </CommandQueue>
</Pipeline>
