<ParticleEffect version="1" lifeMin="3" lifeMax="4.5">
  <ChannelOverLife channel="moveVel" startMin="1.4" startMax="1.9" endRate="0.15"/>
  <ChannelOverLife channel="size" startMin="0.16" startMax="0.26" endRate="7"/>
  <ChannelOverLife channel="colR" startMin="0.88"/>
  <ChannelOverLife channel="colG" startMin="0.9"/>
  <ChannelOverLife channel="colB" startMin="0.93"/>
  <ChannelOverLife channel="colA" startMin="0.12" startMax="0.3" endRate="0"/>
</ParticleEffect>
