warpwright_layer(check ww_emulator)
