<!-- Every light in one pass, and no tone mapping, so an unlit texel comes out unchanged. -->
<Pipeline version="1" conventions="Vizir">
  <CommandQueue>
    <Stage id="Shadows">
      <DrawShadows context="SHADOWMAP" class="~Translucent" size="2048"/>
      <DrawShadows context="SHADOWMAP_CUTOUT" class="Translucent.Cutout"/>
    </Stage>
    <Stage id="Opaque">
      <ClearTarget depthBuf="true" colBuf0="true" col_R="0.04" col_G="0.045" col_B="0.055" col_A="1"/>
      <DrawGeometry context="OPAQUE" class="~Translucent" occlusionCulling="true"/>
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
