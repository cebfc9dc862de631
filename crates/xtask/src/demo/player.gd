extends CharacterBody2D

const SPEED: float = 220.0
const JUMP_SPEED: float = 460.0


func _physics_process(delta: float) -> void:
	velocity += get_gravity() * delta
	velocity.x = Input.get_axis("left", "right") * SPEED
	if is_on_floor() and Input.is_action_just_pressed("jump"):
		velocity.y = -JUMP_SPEED
	move_and_slide()
