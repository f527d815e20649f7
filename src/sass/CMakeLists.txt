warpwright_layer(sass ww_base)
