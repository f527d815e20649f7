warpwright_layer(rewrite ww_launch)
