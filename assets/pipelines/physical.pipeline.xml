<!-- Physically based shading in linear light of high range, then ambient occlusion, bloom and tone mapping. -->
<Pipeline version="1" conventions="Vizir" lighting="Physical">
  <Setup>
    <RenderTarget id="LIGHT" depthBuf="true" numColBufs="1" format="RGBA16F" maxSamples="16"/>
  </Setup>
  <CommandQueue>
    <Stage id="Shadows">
      <DrawShadows context="SHADOWMAP" class="~Translucent" size="2048"/>
      <DrawShadows context="SHADOWMAP_CUTOUT" class="Translucent.Cutout"/>
      <DrawShadowTints context="SHADOWMAP_TINT" class="Translucent"/>
    </Stage>
    <Stage id="Opaque">
      <SwitchTarget target="LIGHT"/>
      <ClearTarget depthBuf="true" colBuf0="true" col_R="0.04" col_G="0.045" col_B="0.055" col_A="1"/>
      <DrawGeometry context="OPAQUE" class="~Translucent" occlusionCulling="true"/>
    </Stage>
    <Stage id="Translucent">
      <DrawGeometry context="SKY"/>
      <DrawGeometry context="LINES"/>
      <DrawGeometry context="SOLID_DEPTH" class="Translucent.Cutout"/>
      <DrawGeometry context="GLOW" class="Translucent" among="TRANSLUCENT"/>
      <DrawGeometry context="REFRACTION" class="Translucent" order="PER_PIXEL" backdrop="true"/>
      <DrawGeometry context="TRANSLUCENT" class="Translucent" order="PER_PIXEL"/>
    </Stage>
    <Stage id="ToneMapping">
      <SwitchTarget target=""/>
      <ToneMap sourceRT="LIGHT" bloom="0.04" occlusionRadius="3"/>
    </Stage>
    <Stage id="Overlays">
      <DrawOverlays context="OVERLAY"/>
    </Stage>
  </CommandQueue>
</Pipeline>
