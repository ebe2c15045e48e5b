"""NTU RGB+D's 120 actions, in order; NTU-60 has the first 60."""

NTU_CLASSES = tuple(
    (
        "drink_water eat_meal brush_teeth brush_hair drop pick_up throw sit_down stand_up "
        "clap read write tear_up_paper put_on_jacket take_off_jacket put_on_shoe "
        "take_off_shoe put_on_glasses take_off_glasses put_on_hat take_off_hat cheer_up wave "
        "kick_something reach_into_pocket hop jump phone_call play_with_phone type point "
        "take_selfie check_time rub_hands nod_or_bow shake_head wipe_face salute "
        "put_palms_together cross_hands sneeze_or_cough stagger fall headache chest_pain "
        "back_pain neck_pain nausea fan_self punch_other kick_other push_other pat_on_back "
        "point_at_other hug give_object touch_pocket shake_hands walk_towards walk_apart "
        "put_on_headphones take_off_headphones shoot_at_basket bounce_ball tennis_swing "
        "juggle_balls hush flick_hair thumb_up thumb_down ok_sign victory_sign staple_book "
        "count_money cut_nails cut_paper snap_fingers open_bottle sniff squat toss_coin "
        "fold_paper ball_up_paper play_magic_cube cream_on_face cream_on_hand put_on_bag "
        "take_off_bag put_into_bag take_out_of_bag open_box move_heavy_object shake_fist "
        "throw_up_cap hands_up cross_arms arm_circles arm_swings run_on_spot butt_kicks "
        "cross_toe_touch side_kick yawn stretch blow_nose hit_with_object wield_knife "
        "knock_over grab_stuff shoot_with_gun step_on_foot high_five cheers_and_drink "
        "carry_together take_photo follow whisper exchange_things support_somebody "
        "rock_paper_scissors"
    ).split()
)


def class_name(label: int, is_ntu: bool) -> str:
    """The name for a format that stores only numbers, counted from 0."""
    return NTU_CLASSES[label] if is_ntu and 0 <= label < len(NTU_CLASSES) else str(label)
