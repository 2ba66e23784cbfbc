<!-- The forward pipeline with no ceiling on light, then bloom and tone mapping. -->
<Pipeline version="1" conventions="Vizir">
  <Setup>
    <RenderTarget id="LIGHT" depthBuf="true" numColBufs="1" format="RGBA16F" maxSamples="16"/>
    <RenderTarget id="GLOW" depthBuf="false" numColBufs="1" format="RGBA16F" scale="0.25"/>
    <RenderTarget id="HALF_BLURRED" depthBuf="false" numColBufs="1" format="RGBA16F" scale="0.25"/>
  </Setup>
  <CommandQueue>
    <Stage id="Shadows">
      <DrawShadows context="SHADOWMAP" class="~Translucent" size="2048"/>
      <DrawShadows context="SHADOWMAP_CUTOUT" class="Translucent.Cutout"/>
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
      <DrawGeometry context="TRANSLUCENT" class="Translucent" order="PER_PIXEL"/>
    </Stage>
    <Stage id="Bloom">
      <SwitchTarget target="GLOW"/>
      <BindBuffer sampler="buf0" sourceRT="LIGHT" bufIndex="0"/>
      <DrawQuad material="builtin:materials/post.material.xml" context="BRIGHTPASS"/>
      <SwitchTarget target="HALF_BLURRED"/>
      <BindBuffer sampler="buf0" sourceRT="GLOW" bufIndex="0"/>
      <SetUniform material="builtin:materials/post.material.xml" uniform="blurStep" a="1.5"/>
      <DrawQuad material="builtin:materials/post.material.xml" context="BLUR"/>
      <SwitchTarget target="GLOW"/>
      <BindBuffer sampler="buf0" sourceRT="HALF_BLURRED" bufIndex="0"/>
      <SetUniform material="builtin:materials/post.material.xml" uniform="blurStep" b="1.5"/>
      <DrawQuad material="builtin:materials/post.material.xml" context="BLUR"/>
    </Stage>
    <Stage id="ToneMapping">
      <SwitchTarget target=""/>
      <BindBuffer sampler="buf0" sourceRT="LIGHT" bufIndex="0"/>
      <BindBuffer sampler="buf1" sourceRT="GLOW" bufIndex="0"/>
      <DrawQuad material="builtin:materials/post.material.xml" context="TONEMAP"/>
    </Stage>
    <Stage id="Overlays">
      <DrawOverlays context="OVERLAY"/>
    </Stage>
  </CommandQueue>
</Pipeline>
