<Mirror version="1" name="Mirror" width="0.4" height="0.3" radius="1.2" col_R="0.85" col_G="0.87" col_B="0.87"/>
