<?xml version="1.0" encoding="utf-8"?>
<ParticleEffect version="1" lifeMin="1.5" lifeMax="4">
  <ChannelOverLife channel="size" startMin="0.25" startMax="0.5" endRate="3"/>
  <ChannelOverLife channel="colA" startMin="0.75"/>
</ParticleEffect>
