//! Articulation instructions for each phone, at the reading level of a twelve-year-old learner.

use accentor_engine::text::{
    Phone::{self, *},
    Stress, StressedPhone,
};

pub fn get_articulation_instruction(phone: Phone) -> &'static str {
    match phone {
        IY => "Smile, and hold your tongue high and forward. Make the sound long.",
        IH => "Relax your lips and let your tongue drop a little. Keep the sound short.",
        EH => "Open your mouth about one finger wide, with your tongue forward. Keep the sound short.",
        AE => "Drop your jaw and pull your lips wide. Keep your tongue low and forward.",
        AA => "Open wide, as you do for the doctor. Keep your tongue low and back.",
        AO => "Drop your jaw, round your lips a little and pull your tongue back.",
        UH => "Round your lips only a little and keep them soft. Keep the sound short.",
        UW => {
            "Push your lips forward into a small circle and lift the back of your tongue. Make the sound long."
        }
        AH => "Open your mouth a little and rest your tongue in the middle. Keep the sound short.",
        ER => {
            "Pull your tongue back and lift its tip, without touching the top of your mouth. Hold it there."
        }
        EY => "Start with your mouth half open, then slide into a smile. Your jaw moves up as you say it.",
        AY => "Start with your mouth wide open, then close it into a small smile.",
        OY => "Start with round lips, then slide into a smile.",
        OW => "Start with your mouth half open, then close your lips into a small circle.",
        AW => "Start with your mouth wide open, then close your lips into a small circle.",
        P => "Close your lips, then open them with a puff of air. Do not use your voice.",
        B => "Close your lips, turn on your voice and open them gently.",
        T => {
            "Press the tip of your tongue just behind your top teeth. Let go with a puff of air and no voice."
        }
        D => "Press the tip of your tongue just behind your top teeth. Turn on your voice and let go gently.",
        K => "Press the back of your tongue up to stop the air. Let go with a puff of air and no voice.",
        G => "Press the back of your tongue up to stop the air. Turn on your voice and let go gently.",
        CH => "Push your lips forward and stop the air with your tongue. Let it burst out, like a sneeze.",
        JH => {
            "Push your lips forward and stop the air with your tongue. Let it burst out with your voice on."
        }
        F => "Rest your top teeth on your bottom lip and blow. Do not use your voice.",
        V => "Rest your top teeth on your bottom lip and turn on your voice. Your lip should tickle.",
        TH => "Put the tip of your tongue between your teeth and blow gently. Do not use your voice.",
        DH => {
            "Put the tip of your tongue between your teeth and turn on your voice. Your tongue should tickle."
        }
        S => "Hold the tip of your tongue close behind your top teeth and hiss like a snake.",
        Z => "Hold the tip of your tongue close behind your top teeth and buzz like a bee.",
        SH => "Push your lips forward, pull your tongue back a little and blow, as if asking for quiet.",
        ZH => "Push your lips forward, pull your tongue back a little and buzz. Keep the air flowing.",
        HH => "Breathe out softly, as if warming your hands. Nothing in your mouth should touch.",
        M => "Close your lips and hum through your nose.",
        N => "Press the tip of your tongue just behind your top teeth and hum through your nose.",
        NG => "Press the back of your tongue up and hum through your nose. Keep the tip down.",
        L => "Touch the tip of your tongue just behind your top teeth. Let your voice flow around its sides.",
        R => "Round your lips a little and pull your tongue back. The tip points up but touches nothing.",
        W => "Make a small circle with your lips, then open it quickly. Your teeth do not touch your lip.",
        Y => "Lift the middle of your tongue, as in “see”, then slide quickly into the next sound.",
    }
}

/// The instruction for `target`, preceded by the main correction if it was recognised as `heard`.
pub(super) fn build_remedy(target: StressedPhone, heard: Option<Phone>) -> String {
    let instruction = match (target.phone, target.stress) {
        (AH, Some(Stress::Unstressed)) => {
            "This part of the word is weak. Relax your mouth and say it quickly and softly."
        }
        (phone, _) => get_articulation_instruction(phone),
    };
    match heard.and_then(|heard| get_contrast_hint(target.phone, heard)) {
        Some(hint) => format!("{hint} {instruction}"),
        None => instruction.to_owned(),
    }
}

fn get_contrast_hint(target: Phone, heard: Phone) -> Option<&'static str> {
    Some(match (target, heard) {
        (B, P) | (D, T) | (G, K) | (JH, CH) | (V, F) | (DH, TH) | (Z, S) | (ZH, SH) => {
            "Touch your throat: it should shake."
        }
        (P, B) | (T, D) | (K, G) | (CH, JH) => "Hold a hand near your mouth: you should feel the air.",
        (F, V) | (TH, DH) | (S, Z) | (SH, ZH) => "Touch your throat: it should stay still.",
        (TH | DH, S | Z) => "Your tongue was too far back.",
        (TH | DH, F | V) => "Keep your lip away from your teeth.",
        (TH | DH, T | D) | (SH, CH) | (V, B) | (F, P) | (Y | Z | ZH, JH) => "Do not stop the air.",
        (CH, SH) | (JH, Y | ZH | Z) | (B, V) | (P, F) => "Stop the air fully first.",
        (V, W) => "Do not round your lips.",
        (SH, S) | (ZH, Z) | (NG, N) => "Your tongue was too far forward.",
        (S, SH) | (N, NG) => "Your tongue was too far back.",
        (S, TH) | (Z, DH) => "Keep your tongue behind your teeth.",
        (R, L | D) => "Your tongue touched the top of your mouth.",
        (R, W) => "Use your tongue more than your lips.",
        (L, R | W) => "Your tongue must touch.",
        (L, N) => "Let the air out of your mouth, not your nose.",
        (N, L) => "Let the air out of your nose, not your mouth.",
        (N, M) => "Keep your lips open.",
        (HH, K | G) => "Keep the back of your tongue down.",
        (IH, IY) | (UH, UW) => "Your mouth was too tight.",
        (IY, IH) | (UW, UH) => "Your mouth was too relaxed.",
        (AE, EH) | (EH, IH) | (AA, AH) | (AY, EY) | (AW, OW) => "Open your mouth more.",
        (EH, AE) | (IH, EH) | (AH, AA | AE) => "Your mouth was too open.",
        (EY, EH) | (OW, AO | AA) | (AY | AW, AA | AE) => "Keep your mouth moving.",
        (EH, EY) | (AO, OW) => "Keep your mouth still.",
        _ => return None,
    })
}
