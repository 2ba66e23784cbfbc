<ParticleEffect version="1" lifeMin="0.3" lifeMax="0.9">
  <ChannelOverLife channel="moveVel" startMin="3" startMax="6" endRate="0"/>
  <ChannelOverLife channel="size" startMin="0.02" startMax="0.04" endRate="0.5"/>
  <ChannelOverLife channel="colR" startMin="8" endRate="0.4"/>
  <ChannelOverLife channel="colG" startMin="4" endRate="0.1"/>
  <ChannelOverLife channel="colB" startMin="1" endRate="0"/>
  <ChannelOverLife channel="colA" startMin="1"/>
</ParticleEffect>
