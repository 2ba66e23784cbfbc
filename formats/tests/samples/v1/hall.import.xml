<?xml version="1.0" encoding="utf-8"?>
<Import version="1">
  <File name="hall.geo" xxh3="00000000000000ff"/>
  <File name="materials/hall/Стекло.material.xml" xxh3="fedcba9876543210"/>
</Import>
