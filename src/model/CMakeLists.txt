warpwright_layer(model ww_machine ww_emulator)
